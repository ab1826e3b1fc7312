"""From counted outcomes to figures, and the Parquet file that holds them."""
