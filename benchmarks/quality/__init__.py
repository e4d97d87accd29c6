"""How accurate the simulator is, and how well drivers do."""
