// The numbers that are not finite.


