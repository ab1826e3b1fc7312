"""Best play: solves the rules' `choose` on a graph of the situations in which a seat decides."""
