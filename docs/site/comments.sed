# Makes the headers' plain comments into Doxygen's: that at the top is of the file, one on a line
# of its own is of what follows, and one after code is of that code.
/NOLINT|\}  \/\/ namespace/b
1s|^//|/// @file\n///|
s|^( *)//( \|$)|\1///\2|
s|([^ /])  +// |\1  ///< |
