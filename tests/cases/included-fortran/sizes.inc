  integer, parameter :: n = 4
