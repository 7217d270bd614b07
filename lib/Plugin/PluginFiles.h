//===- PluginFiles.h - Where plugins are found ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_PLUGIN_PLUGINFILES_H
#define STREAMEXECUTOR_LIB_PLUGIN_PLUGINFILES_H

#include "llvm/ADT/StringRef.h"
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace streamexecutor::plugin {

/// In the order of search. None depends on the current directory.
std::vector<std::string> getDirectories();

std::string getFileName(llvm::StringRef PlatformName);
std::optional<std::string> findFile(llvm::StringRef PlatformName);

/// The platforms that have a file in any of the directories.
std::set<std::string> listNames();

} // namespace streamexecutor::plugin

#endif // STREAMEXECUTOR_LIB_PLUGIN_PLUGINFILES_H
