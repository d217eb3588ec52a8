"""What goes on beside the frame loop: tasks, watching for saved files, and the watchdog."""
