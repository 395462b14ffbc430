// tracery-netcdf, the only program that calls libnetcdf. io/src/netcdf/helper_process.h says why.
#pragma once

#include <proto/netcdf.pb.h>

#include <span>
#include <string>

namespace tracery::netcdf_helper {

// The netCDF file is open under this number.
inline constexpr int file_descriptor = 3;

// Gives the reason on the standard error, and ends the program.
[[noreturn]] void fail(const std::string& reason);

// On the standard input and output, as netcdf.proto lays them out.
void receive(void* bytes, std::size_t size);
proto::NetcdfFile receive_contents();
void send(const void* bytes, std::size_t size);
void send(const proto::NetcdfFile& contents);

// Fills the file from the standard input. Empty contents on the standard output say it is done.
void write_file();
// Sends the root's attributes, and the groups whose names match one of the shell patterns.
void read_file(std::span<char* const> patterns);

}  // namespace tracery::netcdf_helper
