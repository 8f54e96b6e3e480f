"""What a report says beyond the verdict. None of it is pre-registered, and none does I/O."""
