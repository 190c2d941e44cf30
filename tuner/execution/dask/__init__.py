"""Running a study on a Dask cluster whose machines share no disk.

On the user's machine, the `pool` follows the scheduler and its `dispatcher` gives runs to each
`remote_worker`. A `bundle` carries the study's files. In each Dask worker, the `worker_service`
starts one `study_process`, which builds the solver and runs it in a `LocalPool`.
"""
