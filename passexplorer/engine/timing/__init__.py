"""Links machine code into a program, and times one of its functions there."""
