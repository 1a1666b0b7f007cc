"""Where jobs run: in this process, in local processes, on Ray, or on a cluster's head.

The command picks an engine (`engines`) and starts a driver process (`driver_process`, `driver_main`). The driver gives
the scheduler's orders to an `executor.Executor`, and tells the command of its progress through `events`. All executors
share what follows a failure (`dispatch`), whether to use a GPU (`gpus`) and how a long fit is saved (`checkpoints`).
"""
