#include <accinst.h> /* accinst format 1 */
#line 1 /* accinst */
void team_(void) {
#ifdef _OPENMP
ACCINST_BEGIN(omp, 3uXDTZXn, "team_: omp parallel [{timed/team.c} {3}]") /* accinst */
#define ACCINST_OPEN_3uXDTZXn /* accinst */
#line 3 /* accinst */
#pragma omp parallel num_threads(2)
#endif
#line 5 /* accinst */
  for (int i = 0; i < 2; i++) {
ACCINST_TASK(6RBByEQv) ACCINST_CREATE(6RBByEQv, "team_: omp task [{timed/team.c} {6}]") /* accinst */
#line 6 /* accinst */
#pragma omp task
ACCINST_RUN(6RBByEQv) /* accinst */
#line 7 /* accinst */
    ; ACCINST_END(omp) ACCINST_END(omp)  ACCINST_BEGIN(omp, 7okhPhNM, "team_: omp taskwait [{timed/team.c} {7}]") ACCINST_WAIT(7okhPhNM)_Pragma("omp taskwait") ACCINST_END(omp)
  }
#if defined(ACCINST_OPEN_3uXDTZXn) /* accinst joins 0 0 */
ACCINST_END(omp) /* accinst */
#undef ACCINST_OPEN_3uXDTZXn /* accinst */
#endif /* accinst */
#line 8 /* accinst */
 }