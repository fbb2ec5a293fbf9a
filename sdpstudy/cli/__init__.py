"""Arguments, progress and messages: the only code that prints."""
