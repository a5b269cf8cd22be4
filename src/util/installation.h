// Where wavejit's own files are. They find one another by relative paths.
#pragma once

// The folder that holds bin, lib and libexec, going by the file that holds this code.
const char *wj_installation(void);
