"""Each rule file has a module of the same name here, with a class for each of its rules."""
