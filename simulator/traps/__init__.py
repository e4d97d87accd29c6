"""The grid game of Shopov and Markova: reach the goal among obstacles and traps, with moves that slip."""
