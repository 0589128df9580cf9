// expect: error 7-9
namespace io {
void load_mesh();
void load_materials();
void load_all()
{
  #pragma omp parallel num_threads(2)
  {
    #pragma omp section
    {
      load_mesh();
      load_materials();
    }
  }
}
}
