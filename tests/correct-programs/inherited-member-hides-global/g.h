extern int buf;
struct Base { double *buf; };
struct Solver : Base { void go(int n); };
