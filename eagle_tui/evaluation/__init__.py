"""`eagle eval`: measuring the meter and other scores on questions with known answers."""
