#pragma once

#include "coordinator/dashboard/html.h"

namespace tunefarm::dashboard {

std::string_view stylesheet();
// The same in a <style> element, for a page that stands alone.
Html inline_stylesheet();

// Keeps a page up to date for as long as its <main> has the class "live".
std::string_view live_script();

}  // namespace tunefarm::dashboard
