// The folders that view and export write.
#pragma once

#include "psrsurvey/selection.hpp"

namespace stretto {

struct SurveyOutput {
  const SurveyDatabase& database;
  const Selection& selection;
  Path database_path;
  Path folder;
  WarningHandler warn;
};

// Both copy the pictures into plots/, so the folder can be taken elsewhere. They return a line that
// says what was written, and throw OutputError.

std::string write_view(const SurveyOutput& output);
std::string write_export(const SurveyOutput& output);

}  // namespace stretto
