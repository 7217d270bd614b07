//===- Platforms.cpp - Finding and starting platforms ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Registry/Platforms.h"
#include "Core/Base/Caller.h"
#include "Core/Registry/BuiltinPlatforms.h"
#include "Plugin/PluginFiles.h"
#include "llvm/ADT/StringExtras.h"
#include <map>

using llvm::StringRef;

namespace streamexecutor::detail {
namespace {

/// A known platform. Each is started in its own turn, so a slow driver holds up
/// no other.
class PlatformEntry {
public:
  PlatformEntry(std::string Name, plugin::DriverStarter Factory,
                const void *Origin)
      : Name(std::move(Name)), Factory(std::move(Factory)), Origin(Origin) {}

  /// Tells plugins apart. Null for a platform that is linked in.
  const void *getOrigin() const { return Origin; }

  Expected<PlatformImpl *> start() {
    watchForFork();
    if (Starting.isMine())
      return invalidArgument(
          "the platform '{0}' was asked for by its own factory", Name);
    std::lock_guard Mine(Starting);
    if (!Started) {
      Expected<std::unique_ptr<PlatformDriver>> Driver = Factory();
      if (!Driver)
        return Driver.takeError();
      Started = std::make_unique<PlatformImpl>(Name, std::move(*Driver));
    }
    return Started.get();
  }

private:
  const std::string Name;
  const plugin::DriverStarter Factory;
  const void *const Origin;
  Turn Starting;
  /// Guarded by Starting.
  std::unique_ptr<PlatformImpl> Started;
};

class PlatformRegistry {
public:
  /// Never destroyed, since static objects may use a platform at exit.
  static PlatformRegistry &get() {
    static auto *Registry = new PlatformRegistry;
    return *Registry;
  }

  /// Returns the entry of that name, and whether this call made it.
  std::pair<PlatformEntry *, bool> add(const std::string &Name,
                                       const plugin::DriverStarter &Factory,
                                       const void *Origin = nullptr) {
    std::lock_guard Lock(Mutex);
    auto [Entry, IsNew] = Entries.try_emplace(Name, Name, Factory, Origin);
    return {&Entry->second, IsNew};
  }

  PlatformEntry *find(const std::string &Name) {
    std::lock_guard Lock(Mutex);
    auto Found = Entries.find(Name);
    return Found == Entries.end() ? nullptr : &Found->second;
  }

  /// These platforms, and the plugins that could be loaded.
  std::set<std::string> getNames() {
    std::set<std::string> Names = plugin::listNames();
    if (isForkedChild()) {
      for (const SE_Plugin *Builtin : getBuiltinPlatforms())
        Names.insert(Builtin->Name);
      return Names;
    }
    std::lock_guard Lock(Mutex);
    for (const auto &Entry : Entries)
      Names.insert(Entry.first);
    return Names;
  }

private:
  PlatformRegistry() {
    for (const SE_Plugin *Builtin : getBuiltinPlatforms())
      add(Builtin->Name, [Builtin] { return plugin::start(*Builtin); });
  }

  LeafMutex Mutex;
  /// Only grows. Guarded by Mutex.
  std::map<std::string, PlatformEntry> Entries;
};

/// \p ExpectedName is empty if the plugin may have any name.
Expected<PlatformImpl *> startPlugin(const std::string &Path,
                                     StringRef ExpectedName) {
  Expected<plugin::LoadedPlugin> Plugin = plugin::load(Path);
  if (!Plugin)
    return Plugin.takeError();
  if (!ExpectedName.empty() && Plugin->Name != ExpectedName)
    return formatError(ErrorKind::DriverUnavailable,
                       "{0} holds the platform '{1}', not '{2}'", Path,
                       Plugin->Name, ExpectedName);
  PlatformEntry *Entry =
      PlatformRegistry::get()
          .add(
              Plugin->Name,
              [Table = Plugin->Table] { return plugin::start(*Table); },
              Plugin->Table)
          .first;
  if (ExpectedName.empty() && Entry->getOrigin() != Plugin->Table)
    return invalidArgument(
        "cannot use {0}: there is already a platform named '{1}'", Path,
        Plugin->Name);
  return Entry->start();
}

} // namespace

Expected<PlatformImpl *> startPlatform(StringRef Given) {
  const std::string Name = Given.lower();
  PlatformRegistry &Registry = PlatformRegistry::get();
  if (PlatformEntry *Entry = Registry.find(Name))
    return Entry->start();
  if (std::optional<std::string> Path = plugin::findFile(Name))
    return startPlugin(*Path, Name);
  return invalidArgument("there is no platform named '{0}', and no {1} in "
                         "[{2}]; the platforms are {3}",
                         Name, plugin::getFileName(Name),
                         llvm::join(plugin::getDirectories(), ", "),
                         llvm::join(Registry.getNames(), ", "));
}

Expected<PlatformImpl *> startPluginAt(const std::string &Path) {
  return startPlugin(Path, "");
}

Expected<PlatformImpl *> startBestPlatform() {
  const llvm::ArrayRef<const char *> Names = getPreferredPlatforms();
  for (const char *Name : Names.drop_back())
    if (const auto Started = llvm::expectedToOptional(startPlatform(Name));
        Started && (*Started)->getDeviceCount())
      return *Started;
  return startPlatform(Names.back());
}

Error addPlatform(StringRef Name, plugin::DriverStarter Start) {
  if (!PlatformRegistry::get().add(Name.lower(), Start).second)
    return invalidArgument("there is already a platform named '{0}'", Name);
  return Error::success();
}

std::set<std::string> listPlatformNames() {
  return PlatformRegistry::get().getNames();
}

} // namespace streamexecutor::detail
