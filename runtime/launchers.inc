/* The variables by which launchers tell a process its place. This file is a block of both C and Rust.
 *
 * A row has a variable that shows that the launcher started the process, the rank's, and the number of
 * ranks'. Some launchers do not give that number, and then the last variable tells one launch from another.
 * The first row that applies counts, so a launcher comes before those that it may itself run under. */
{
    launcher("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "");
    /* MPICH, Intel MPI and `srun --mpi=pmi2`. */
    launcher("PMI_SIZE", "PMI_RANK", "PMI_SIZE", "");
    launcher("FLUX_TASK_RANK", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "");
    /* The mpiexec and aprun of HPE Cray machines. */
    launcher("PALS_RANKID", "PALS_RANKID", "", "PALS_APID");
    /* `srun --mpi=pmix`. */
    launcher("SLURM_PMIX_MAPPING_SERV", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "");
    launcher("PMIX_RANK", "PMIX_RANK", "", "PMIX_NAMESPACE");
    launcher("PMI_RANK", "PMI_RANK", "", "");
    /* A batch script has SLURM_PROCID and SLURM_NTASKS too, although it is one process. */
    launcher("SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "");
}
