"""MAX-CUT by the Goemans-Williamson relaxation, hyperplane rounding and flips. Imports no other stage."""
