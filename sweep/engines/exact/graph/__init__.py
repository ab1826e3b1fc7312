"""Works out each state's transitions once, and solves loops on the graph that they make."""
