"""Reading git repositories, with a few batched calls of ``git``. Nothing here changes one."""
