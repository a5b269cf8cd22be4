// `wavejit doctor`: says what wavejit finds on this machine, tries it, and says what to fix.
#pragma once

int wj_doctor_command(char **arguments);
