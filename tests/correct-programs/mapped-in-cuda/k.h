void init_on_gpu(void);
