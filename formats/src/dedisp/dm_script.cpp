#include <fmt/format.h>

#include "stretto/formats/dedisp/dm_plan_files.hpp"

namespace stretto {
namespace {

/// A Python expression for an argument of any bytes.
std::string python_name(std::string_view name) {
  std::string bytes;
  for (const char c : name) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    bytes += is_plain ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
  }
  return fmt::format("os.fsdecode(b\"{}\")", bytes);
}

}  // namespace

std::string format_dm_script(const DmPlan& plan, std::span<const std::string> raw,
                             std::span<const std::string> raw_options, const std::string& root) {
  std::string files;
  for (const std::string& option : raw_options) {
    files += fmt::format("    {},\n", python_name(option));
  }
  for (const std::string& file : raw) {
    files += fmt::format("    {},\n", python_name(file.starts_with('-') ? "./" + file : file));
  }
  std::string calls;
  for (const PlannedRange& range : plan.ranges) {
    const Index each = range.trials_per_call > 0 ? range.trials_per_call : range.trials;
    for (Index first = 0; first < range.trials; first += each) {
      calls += fmt::format("    ({}, {}, {}, {}),\n", range.dm(first), range.dm_step, each,
                           range.downsample);
    }
  }
  const DmPlanSettings& settings = plan.settings;
  return fmt::format(R"(#!/usr/bin/env python3
# Written by ddplan. Its arguments, such as -mask FILE, go to each call of prepsubband.
import os
import subprocess
import sys

root = {}
# How to read the data, and their files.
inputs = [
{}]
subbands = {}
# The lowest DM, the step, the number of DMs and the downsampling of each call.
calls = [
{}]

for low, step, count, downsampling in calls:
    plan = f"-nsub {{subbands}} -lodm {{low}} -dmstep {{step}} -numdms {{count}} -downsamp {{downsampling}}"
    status = subprocess.call(["prepsubband", *plan.split(), "-o", root, *sys.argv[1:], *inputs])
    if status != 0:
        sys.exit(status)
)",
                     python_name(root), files,
                     settings.subbands > 0 ? settings.subbands : settings.sampling.channels, calls);
}

}  // namespace stretto
