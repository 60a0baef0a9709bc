"""What every layer shares: the error, plain records, progress, threads and memory."""
