// expect: error 6-9
#define NX 64
#define NY 32
void blank(float img[NY][NX])
{
#pragma acc parallel loop tile(4, 8, 8) copyout(img[0:NY][0:NX])
    for (int y = 0; y < NY; y++)
        for (int x = 0; x < NX; x++)
            img[y][x] = 0.0f;
}
