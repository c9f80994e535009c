"""Arguments and printing. Heavy imports happen inside each command."""
