//===- OddPlugin.c - The example plugin, with one flaw --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// ODD_NAME is the platform's name, and ODD_CHANGE a statement that alters
/// `Table`.
///
//===----------------------------------------------------------------------===//

#include "streamexecutor/PluginABI.h"

#define SE_getPlugin getSoundPlugin
#include "Serial.c" // NOLINT(bugprone-suspicious-include)
#undef SE_getPlugin

static SE_Plugin Table;

__attribute__((constructor)) static void makeTable(void) {
  // What lies past a short table must not be read.
  memset(&Table, 0xFF, sizeof(Table));
  memcpy(&Table, getSoundPlugin(), offsetof(SE_Plugin, RegisterHostMemory));
  Table.StructSize = offsetof(SE_Plugin, RegisterHostMemory);
  Table.Name = ODD_NAME;
  ODD_CHANGE;
}

const SE_Plugin *SE_getPlugin(void) { return &Table; }
