// expect: none
int try_flush(void);
int healthy(void);
void flush_log(void)
{
retry: ;
#pragma omp critical(logfile)
    {
        try_flush();
    }
    if (!healthy()) goto retry;
}
