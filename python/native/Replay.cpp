//===- Replay.cpp - Graphs, and the with block of a replay ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Replay.h"
#include "NativeCalls.h"

namespace streamexecutor::python {

static constexpr const char *ReplayName = "Stream.replay";

Handle<se_buffer> borrowArray(const Device &Dev, const Array &A,
                              se_memory &Out) {
  const se_borrowed_memory Given = {sizeof(Given), A.Address, 0,
                                    A.Bytes,       1,         {}};
  announceBuffer();
  Out = ask<se_memory>("launch", se_memory_borrow, nullptr, Dev.get(), &Given);
  return Handle<se_buffer>(Out.buffer);
}

static se_graph *createGraph(se_schedule Schedule, const Graph *SharesScratch) {
  const se_graph_options Options = {sizeof(Options), Schedule,
                                    SharesScratch ? SharesScratch->get()
                                                  : nullptr};
  return ask<se_graph *>("Graph", se_graph_create_with_options, &Options);
}

Graph::Graph(se_schedule Schedule, const Graph *SharesScratch)
    : Self(createGraph(Schedule, SharesScratch)),
      Infers(Schedule == SE_SCHEDULE_INFERRED) {}

void Graph::checkOvertaking(const std::string &Operation, uintptr_t Address,
                            size_t Bytes, bool IsWritten) const {
  // There it is captured, in its place.
  if (isInNativeCall())
    return;
  for (const auto &[Where, How] : Uses)
    if (How.Body == Bodies && (IsWritten || How.IsWritten) &&
        std::max(Where.first, Address) <
            std::min(Where.first + Where.second, Address + Bytes))
      refuse(Operation + " would run ahead of the work on the same memory that "
                         "this replay has only recorded; move it out of the "
                         "with block");
}

int Graph::traverse(PyObject *Self, visitproc Visit, void *Context) {
  if (const int Result = Visit(nb::handle(Self).type().ptr(), Context))
    return Result;
  PyObject *Objects = nb::inst_ready(Self)
                          ? nb::inst_ptr<Graph>(Self)->Latest.Objects.ptr()
                          : nullptr;
  return Objects ? Visit(Objects, Context) : 0;
}

Graph::Turn Graph::takeTurn() {
  if (Replay::getOpen())
    return {};
  // It may be this very graph that runs the function.
  if (isInNativeCall())
    refuse("the function of a native call cannot replay, loop or branch");
  Turn Mine(Replaying, std::try_to_lock);
  if (!Mine)
    waitInterruptibly(
        ReplayName, {}, [&](uint64_t Slice, bool *IsDone) -> se_error * {
          *IsDone = Mine.try_lock_for(std::chrono::nanoseconds(Slice));
          return nullptr;
        });
  return Mine;
}

template <typename F>
void Graph::launchWith(Stream &On, const Duties &Due, F Launch) {
  Device &Dev = *On.getDevice();
  std::vector<ObjectRef<Stream>> Others;
  std::vector<se_event *> Events;
  for (const Producer *Library : Due.Libraries)
    if (ObjectRef<Stream> Theirs = Dev.getCurrentStream(Library);
        &*Theirs != &On && (On.followsLibraries() || Due.IsImplicit)) {
      Events.push_back(Theirs->signal());
      Others.push_back(std::move(Theirs));
    }
  Launch(Events);
  if (Due.Objects)
    On.keep([&](KeptObjects &Kept) {
      Kept.keep(Due.Objects, nullptr, Due.Bytes, [] { return nb::object(); });
    });
  if (!Due.IsImplicit)
    return;
  if (!Dev.isCUDA())
    On.wait({});
  for (const ObjectRef<Stream> &Theirs : Others)
    Theirs->follow(On);
}

void Graph::replayOn(Stream &On) {
  const se_site Site = findSite(ReplayName);
  Turn Mine = takeTurn();
  launchWith(On, Duties(Latest), [&](const std::vector<se_event *> &Events) {
    const Turn Ending = std::move(Mine);
    On.enqueue(ReplayName, [&] {
      // A failure stays on the stream, so the last call returns it.
      for (se_event *Event : Events)
        se_error_release(se_stream_wait_event(On.get(), Event, &Site));
      return se_stream_replay(On.get(), get(), nullptr, nullptr, &Site);
    });
  });
}

void Replay::enter() {
  if (Alive)
    refuse("this replay has been entered already");
  const se_site Site = findSite(ReplayName);
  Graph::Turn Taken = Target->takeTurn();
  On->enqueue(ReplayName, [&] {
    return se_stream_begin_replay(On->get(), Target->get(), &Site);
  });
  Open = this;
  Mine = std::move(Taken);
  Alive = nb::find(*this);
  Next = {};
  HasNewObjects = IsSpoiled = false;
  ++Target->Bodies;
  if (const se_device *Dev = On->getDevice()->get();
      std::exchange(Target->BorrowedFor, Dev) != Dev)
    Target->Uses.clear();

  // Watching is slow, so it stops once a body has been seen to behave.
  if (Target->Latest.Objects)
    return;
  try {
    Guard = nb::module_::import_("streamexecutor._libraries")
                .attr("watch_body")(Target.getObject());
  } catch (...) {
    cancel();
    throw;
  }
}

const se_memory *Replay::use(const Array &A, bool IsWritten, bool IsArgument) {
  const Device &Dev = *On->getDevice();
  if (auto &All = Next.Libraries;
      A.isOnGPU() && Dev.isCUDA() &&
      std::find(All.begin(), All.end(), A.From) == All.end())
    All.push_back(A.From);

  Graph::Use &Entry =
      Target->Uses[{reinterpret_cast<uintptr_t>(A.Address), A.Bytes}];
  if (std::exchange(Entry.Body, Target->Bodies) != Target->Bodies) {
    Entry.IsWritten = false;
    if (!Entry.Source.is(A.Source)) {
      HasNewObjects = true;
      Entry.Export = A.retainMemory();
      Entry.Source = A.Source;
    }
  }
  Entry.IsWritten |= IsWritten;
  // The runtime orders a bare address against everything.
  if (!IsArgument || !A.Bytes ||
      !(Dev.isOnHost() || (Target->Infers && Dev.isCUDA())))
    return nullptr;
  if (!Entry.Borrowed)
    Entry.Borrowed = borrowArray(Dev, A, Entry.Memory);
  return &Entry.Memory;
}

/// Forgets what only earlier bodies used, and makes this one the latest.
void Replay::finishUses() {
  auto &Uses = Target->Uses;
  for (auto I = Uses.begin(); I != Uses.end();) {
    const bool IsUsed = I->second.Body == Target->Bodies;
    HasNewObjects |= !IsUsed;
    Next.Bytes += IsUsed ? I->first.second : 0;
    I = IsUsed ? std::next(I) : Uses.erase(I);
  }
  Next.Objects = Target->Latest.Objects;
  Next.HasCallbacks = !Callbacks.empty();
  if (HasNewObjects || !Next.Objects || Next.HasCallbacks ||
      Target->Latest.HasCallbacks) {
    nb::list Objects;
    for (const nb::object &Callback : std::exchange(Callbacks, {}))
      Objects.append(Callback);
    for (const auto &Entry : Uses) {
      Objects.append(Entry.second.Source);
      if (Entry.second.Export)
        Objects.append(Entry.second.Export);
    }
    Next.Objects = Objects;
  }
  Target->Latest = Next;
}

void Replay::cancel() {
  const nb::object Self = std::move(Alive);
  const Graph::Turn Ending = std::move(Mine);
  // A wait that was refused in the body has failed the stream too.
  withoutGIL([&] {
    se_error_release(se_stream_cancel_replay(On->get()));
    se_error_release(se_stream_take_error(On->get()));
  });
  Open = nullptr;
  Callbacks.clear();
  Target->Uses.clear();
  Target->Latest = {};
}

void Replay::exit(bool HasRaised) {
  if (Open != this)
    refuse("a replay must be left by the thread that entered it");
  try {
    if (const nb::object Watching = std::move(Guard);
        Watching && !Watching.is_none())
      Watching.attr("__exit__")(nb::none(), nb::none(), nb::none());
    if (HasRaised)
      return cancel();
    if (IsSpoiled)
      refuse("some of the body's work was refused, so none of it runs");
    finishUses();
    const Graph::Duties Due = std::move(Next);
    Graph::launchWith(*On, Due, [&](const std::vector<se_event *> &Events) {
      const nb::object Self = std::move(Alive);
      const Graph::Turn Ending = std::move(Mine);
      Open = nullptr;
      On->enqueue(ReplayName, [&] {
        return se_stream_end_replay(On->get(), Events.data(), Events.size());
      });
    });
  } catch (...) {
    if (Open == this)
      cancel();
    throw;
  }
}

} // namespace streamexecutor::python
