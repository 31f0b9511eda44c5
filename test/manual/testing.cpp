// The samples of this page are tests themselves.

#include "testing.inc"
