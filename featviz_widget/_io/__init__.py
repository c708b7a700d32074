"""What outlives the kernel: run files, offline pages and pictures."""
