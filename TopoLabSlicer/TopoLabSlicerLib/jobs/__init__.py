"""Work that runs in a process of its own: its packages, the process, and jobs as the user sees them."""
