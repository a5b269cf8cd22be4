#compdef wavejit
_gnu_generic
