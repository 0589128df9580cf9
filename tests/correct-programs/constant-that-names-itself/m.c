double a[9];int g;
int main(){ g=g+g+g+g+g+g+g+g+g+g+g+g;
#pragma acc enter data create(a[0:g])
}