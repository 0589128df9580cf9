/* A CUDA graph of an upload of 4000 bytes and two kernels, for a machine that has a GPU. */
static cudaStream_t stream;
static cudaGraphExec_t executable;

static __global__ void add_one(int *numbers) { numbers[threadIdx.x]++; }

extern "C" void capture_graph() {
    int *on_host, *on_device;
    cudaGraph_t graph;
    cudaMallocHost(&on_host, 4000);
    cudaMalloc(&on_device, 4000);
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMemcpyAsync(on_device, on_host, 4000, cudaMemcpyHostToDevice, stream);
    add_one<<<1, 1000, 0, stream>>>(on_device);
    add_one<<<1, 1000, 0, stream>>>(on_device);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiateWithFlags(&executable, graph, 0);
}

extern "C" void launch_graph() {
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream);
}
