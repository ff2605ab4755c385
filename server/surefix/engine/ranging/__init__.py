"""Which APs a phone should range, and how the airtime is spread among them."""
