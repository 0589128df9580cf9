// expect: none
namespace perf {
class Profiler {
public:
  static long ticks;
  #pragma omp threadprivate(ticks)
  void tick() { ++ticks; }
  long read() const { return ticks; }
};
long Profiler::ticks = 0;
long sample(Profiler &p) { p.tick(); return p.read(); }
}
