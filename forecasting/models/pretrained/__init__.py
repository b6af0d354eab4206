"""The recurrent network whose weights ship in the package."""
