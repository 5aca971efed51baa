"""Ways to run the stack: natively under supervisord, or in containers."""
