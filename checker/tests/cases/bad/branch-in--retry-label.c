// expect: error 6-11
int try_flush(void);
int healthy(void);
void flush_log(void)
{
#pragma omp critical(logfile)
    {
retry:
        try_flush();
    }
    if (!healthy()) goto retry;
}
