/* expect: 2 */
#pragma omp parallel for reduction(+ : sum) num_threads(2)
for (int i = 0; i < 4; i++) sum += i * __LINE__;
