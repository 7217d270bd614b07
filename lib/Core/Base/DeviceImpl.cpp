//===- DeviceImpl.cpp - What all of the core knows of a device ------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Base/DeviceImpl.h"
#include "Support/Errors.h"

namespace streamexecutor::detail {

DeviceImpl::DeviceImpl(PlatformDevice &Backend)
    : Object(HandleKind::Device), Backend(Backend),
      Properties(Backend.getProperties()) {}

DeviceImpl::DeviceImpl(std::unique_ptr<PlatformDevice> Owned,
                       llvm::StringRef PlatformName, uint64_t ContextId)
    : Object(HandleKind::Device), Backend(*Owned),
      OwnedBackend(std::move(Owned)), Properties(Backend.getProperties()),
      PlatformName(PlatformName), ContextId(ContextId) {}

DeviceImpl::~DeviceImpl() {
  llvm::SmallVector<DevicePart *, MaxParts> Made;
  for (const std::atomic<DevicePart *> &Part : Parts)
    if (Part)
      Made.push_back(Part);
  llvm::sort(Made, [](const DevicePart *A, const DevicePart *B) {
    return A->Serial > B->Serial;
  });
  for (const DevicePart *Part : Made)
    delete Part;
}

std::string DeviceImpl::describe() const {
  return llvm::formatv("{0}{1}device {2} ({3})", PlatformName,
                       PlatformName.empty() ? "" : " ", Properties.Ordinal,
                       llvm::StringRef(Properties.Name));
}

Error DeviceImpl::checkOwns(const DeviceImpl &Other, const Twine &What) const {
  if (&Other == this)
    return Error::success();
  const std::string Mine = describe(), Theirs = Other.describe();
  return formatError(ErrorKind::DeviceMismatch,
                     "{0} belongs to {1}{2}, but is used on {3}", What.str(),
                     Mine == Theirs ? "another context of " : "", Theirs, Mine);
}

bool DeviceImpl::keepIfLoss(Error Unreported) {
  if (!Unreported)
    return false;
  const ErrorDetails Failure = consumeAndGetDetails(std::move(Unreported));
  if (Failure.Kind == ErrorKind::DeviceLost)
    lose(Failure.Cause);
  return Failure.Kind == ErrorKind::DeviceLost;
}

Error DeviceImpl::abandon(const Twine &Cause) {
  if (!has(SE_CAPABILITY_RECOVERY))
    return unsupported("{0} cannot abandon its work", describe());
  const std::string First =
      isLost() ? consumeAndGetDetails(getFault()).Cause : Cause.str();
  if (Error E = getBackend().abandonWork(First.c_str()))
    return E;
  // The core must know of the loss too, or a fresh device could take what is in
  // this one's memory for results.
  Error Earliest = getBackend().checkForLoss();
  lose(Earliest ? consumeAndGetDetails(std::move(Earliest)).Cause : First);
  return Error::success();
}

DevicePart &DeviceImpl::addPart(size_t Slot, std::unique_ptr<DevicePart> Part) {
  Part->Serial = drawId<DeviceImpl>();
  DevicePart *Earlier = nullptr;
  return Parts[Slot].compare_exchange_strong(Earlier, Part.get())
             ? *Part.release()
             : *Earlier;
}

Expected<Handle> DeviceImpl::createStream(int32_t Priority) {
  return Handle::adopt(Backend, SE_OBJECT_STREAM,
                       Priority
                           ? getBackend().createStreamWithPriority(Priority)
                           : getBackend().createStream());
}

Expected<Handle> DeviceImpl::createEvent(uint32_t Flags) {
  return Handle::adopt(Backend, SE_OBJECT_EVENT,
                       getBackend().createEvent(Flags));
}

} // namespace streamexecutor::detail
