// expect: error 6-6
namespace perf {
class Profiler {
public:
  long ticks;
  #pragma omp threadprivate(ticks)
  void tick() { ++ticks; }
  long read() const { return ticks; }
};
long sample(Profiler &p) { p.tick(); return p.read(); }
}
