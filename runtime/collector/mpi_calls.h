/* The functions of MPI that are timed: those that can wait or move data. Each has its name, that name as Fortran
 * spells it, and the function of mpi_data.h that finds its bytes. */
#ifndef ACCINST_MPI_CALLS_H
#define ACCINST_MPI_CALLS_H

#define POINT_TO_POINT_CALLS(X)                                                                               \
    X(Send, send, sends) X(Bsend, bsend, sends) X(Rsend, rsend, sends) X(Ssend, ssend, sends)                 \
    X(Isend, isend, sends) X(Ibsend, ibsend, sends) X(Irsend, irsend, sends) X(Issend, issend, sends)         \
    X(Recv, recv, receives) X(Mrecv, mrecv, receives_probed)                                                  \
    X(Irecv, irecv, posts_receive) X(Imrecv, imrecv, posts_probed)                                            \
    X(Sendrecv, sendrecv, exchanges) X(Sendrecv_replace, sendrecv_replace, replaces)                          \
    X(Send_init, send_init, prepares_send) X(Bsend_init, bsend_init, prepares_send)                           \
    X(Rsend_init, rsend_init, prepares_send) X(Ssend_init, ssend_init, prepares_send)                         \
    X(Recv_init, recv_init, prepares_receive) X(Start, start, starts) X(Startall, startall, starts_all)       \
    X(Request_free, request_free, frees_request)                                                              \
    X(Wait, wait, waits) X(Waitall, waitall, waits_all) X(Waitany, waitany, waits_any)                        \
    X(Waitsome, waitsome, completes_some) X(Test, test, tests) X(Testall, testall, tests_all)                 \
    X(Testany, testany, tests_any) X(Testsome, testsome, completes_some)                                      \
    X(Probe, probe, NO_DATA) X(Iprobe, iprobe, NO_DATA) X(Mprobe, mprobe, NO_DATA)                            \
    X(Improbe, improbe, NO_DATA) X(Isendrecv, isendrecv, moves_unknown_bytes)                                 \
    X(Isendrecv_replace, isendrecv_replace, moves_unknown_bytes)

/* A collective that does not block has the same arguments, and then a request. */
#define BOTH(X, Name, name, bytes) X(Name, name, bytes) X(I##name, i##name, bytes)
#define COLLECTIVE_CALLS(X)                                                                                   \
    BOTH(X, Barrier, barrier, NO_DATA) BOTH(X, Bcast, bcast, broadcasts)                                      \
    BOTH(X, Reduce, reduce, reduces_to_root) BOTH(X, Allreduce, allreduce, reduces)                           \
    BOTH(X, Scan, scan, reduces) BOTH(X, Exscan, exscan, reduces)                                             \
    BOTH(X, Reduce_scatter, reduce_scatter, reduces_uneven_blocks)                                            \
    BOTH(X, Reduce_scatter_block, reduce_scatter_block, reduces_blocks)                                       \
    BOTH(X, Gather, gather, gathers) BOTH(X, Gatherv, gatherv, gathers_unevenly)                              \
    BOTH(X, Allgather, allgather, gathers_to_all) BOTH(X, Allgatherv, allgatherv, gathers_unevenly_to_all)    \
    BOTH(X, Scatter, scatter, scatters) BOTH(X, Scatterv, scatterv, scatters_unevenly)                        \
    BOTH(X, Alltoall, alltoall, transposes) BOTH(X, Alltoallv, alltoallv, transposes_unevenly)                \
    BOTH(X, Alltoallw, alltoallw, transposes_with_types)                                                      \
    BOTH(X, Neighbor_allgather, neighbor_allgather, has_buffer_first)                                         \
    BOTH(X, Neighbor_allgatherv, neighbor_allgatherv, has_buffer_first)                                       \
    BOTH(X, Neighbor_alltoall, neighbor_alltoall, moves_unknown_bytes)                                        \
    BOTH(X, Neighbor_alltoallv, neighbor_alltoallv, moves_unknown_bytes)                                      \
    BOTH(X, Neighbor_alltoallw, neighbor_alltoallw, moves_unknown_bytes)

#define SETUP_CALLS(X)                                                                                        \
    X(Init, init, NO_DATA) X(Init_thread, init_thread, NO_DATA) X(Finalize, finalize, NO_DATA)                \
    X(Comm_dup, comm_dup, NO_DATA) X(Comm_split, comm_split, NO_DATA) X(Comm_free, comm_free, NO_DATA)        \
    X(Comm_split_type, comm_split_type, NO_DATA) X(Comm_create, comm_create, NO_DATA)                         \
    X(Comm_create_group, comm_create_group, NO_DATA) X(Cart_create, cart_create, NO_DATA)                     \
    X(Cart_sub, cart_sub, NO_DATA) X(Dist_graph_create, dist_graph_create, NO_DATA)                           \
    X(Dist_graph_create_adjacent, dist_graph_create_adjacent, NO_DATA)                                        \
    X(Intercomm_create, intercomm_create, NO_DATA) X(Intercomm_merge, intercomm_merge, NO_DATA)               \
    X(Graph_create, graph_create, NO_DATA) X(Comm_spawn, comm_spawn, NO_DATA)                                 \
    X(Comm_accept, comm_accept, NO_DATA) X(Comm_connect, comm_connect, NO_DATA)                               \
    X(Comm_disconnect, comm_disconnect, NO_DATA) X(Comm_dup_with_info, comm_dup_with_info, NO_DATA)

#define ONE_SIDED_CALLS(X)                                                                                    \
    X(Put, put, sends) X(Get, get, sends) X(Accumulate, accumulate, sends)                                    \
    X(Rput, rput, sends) X(Rget, rget, sends) X(Raccumulate, raccumulate, sends)                              \
    X(Get_accumulate, get_accumulate, moves_unknown_bytes)                                                    \
    X(Fetch_and_op, fetch_and_op, moves_unknown_bytes)                                                        \
    X(Compare_and_swap, compare_and_swap, moves_unknown_bytes)                                                \
    X(Win_create, win_create, NO_DATA) X(Win_allocate, win_allocate, NO_DATA) X(Win_free, win_free, NO_DATA)  \
    X(Win_allocate_shared, win_allocate_shared, NO_DATA) X(Win_fence, win_fence, NO_DATA)                     \
    X(Win_start, win_start, NO_DATA) X(Win_complete, win_complete, NO_DATA) X(Win_post, win_post, NO_DATA)    \
    X(Win_wait, win_wait, NO_DATA) X(Win_lock, win_lock, NO_DATA) X(Win_unlock, win_unlock, NO_DATA)          \
    X(Win_lock_all, win_lock_all, NO_DATA) X(Win_unlock_all, win_unlock_all, NO_DATA)                         \
    X(Win_flush, win_flush, NO_DATA) X(Win_flush_all, win_flush_all, NO_DATA)                                 \
    X(Win_flush_local, win_flush_local, NO_DATA) X(Win_flush_local_all, win_flush_local_all, NO_DATA)         \
    X(Win_create_dynamic, win_create_dynamic, NO_DATA)

#define FILE_CALLS(X)                                                                                         \
    X(File_open, file_open, NO_DATA) X(File_close, file_close, NO_DATA) X(File_sync, file_sync, NO_DATA)      \
    X(File_set_view, file_set_view, NO_DATA)                                                                  \
    X(File_read, file_read, uses_file) X(File_read_all, file_read_all, uses_file)                             \
    X(File_write, file_write, uses_file) X(File_write_all, file_write_all, uses_file)                         \
    X(File_read_at, file_read_at, uses_file_at) X(File_read_at_all, file_read_at_all, uses_file_at)           \
    X(File_write_at, file_write_at, uses_file_at) X(File_write_at_all, file_write_at_all, uses_file_at)      \
    X(File_read_ordered, file_read_ordered, uses_file) X(File_write_ordered, file_write_ordered, uses_file)   \
    X(File_read_shared, file_read_shared, uses_file) X(File_write_shared, file_write_shared, uses_file)       \
    X(File_set_size, file_set_size, NO_DATA)

/* MPI 4 has these with `_c` after their names too, for counts of 64 bits. */
#define LARGE_COUNT_CALLS(X)                                                                                  \
    X(Send) X(Ssend) X(Isend) X(Recv) X(Irecv) X(Sendrecv) X(Bcast) X(Reduce) X(Allreduce) X(Gather)          \
    X(Gatherv) X(Allgather) X(Allgatherv) X(Scatter) X(Scatterv) X(Alltoall) X(Alltoallv) X(Alltoallw)

#endif
