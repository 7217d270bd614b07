//===- ScheduleTest.cpp - The order of a replay's commands ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Conformance/GraphFixture.h"
#include "llvm/Support/Regex.h"

#include <random>

namespace streamexecutor::conformance {
namespace {

SE_CONFORMANCE_SUITE(Scheduling, GraphFixture);

using BlendWithoutConst = Kernel<Global<uint32_t>, Global<uint32_t>, uint32_t>;

TEST_P(Scheduling, InOrderEachCommandFollowsTheOneBefore) {
  G = Graph();
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenFill(A, 1).thenFill(B, 2);
              step(Body, C, 3);
            }),
            (Edges{{0, 1}, {1, 2}}));
  EXPECT_EQ(getLongestPath(), 3U);
}

TEST_P(Scheduling, CommandsThatShareNothingAreIndependent) {
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenFill(A, 1).thenFill(B, 2);
              step(Body, C, 3);
            }),
            Edges());
  EXPECT_EQ(getLongestPath(), 1U);
  EXPECT_EQ(infer([](Stream &) {}), Edges());
  EXPECT_EQ(getLongestPath(), 0U);
}

TEST_P(Scheduling, SharedBytesAreAnEdgeIfEitherCommandWrites) {
  const Edges One = {{0, 1}};
  EXPECT_EQ(infer([&](Stream &Body) { blend(Body.thenFill(A, 1), B, A); }),
            One);
  EXPECT_EQ(infer([&](Stream &Body) { blend(Body, B, A).thenFill(A, 1); }),
            One);
  EXPECT_EQ(infer([&](Stream &Body) { Body.thenFill(A, 1).thenCopyD2D(B, A); }),
            One);
  EXPECT_EQ(infer([&](Stream &Body) { blend(Body, B, A).thenCopyD2D(A, C); }),
            Edges());
}

TEST_P(Scheduling, SlicesConflictByTheByte) {
  const auto Bytes = must(A.viewAs<uint8_t>());
  auto FillUpTo = [&](size_t End) {
    return infer([&](Stream &Body) {
      Body.thenFill(Bytes.slice(0, End), 1).thenFill(Bytes.slice(7, 9), 2);
    });
  };
  EXPECT_EQ(FillUpTo(7), Edges());
  EXPECT_EQ(FillUpTo(8), (Edges{{0, 1}}));
  EXPECT_EQ(infer([&](Stream &Body) {
              for (size_t Part = 0; Part < 3; ++Part)
                step(Body, getParts(A, Part), 1);
              blend(Body, B, getParts(A, 1, 3));
            }),
            (Edges{{1, 3}, {2, 3}}));
}

TEST_P(Scheduling, AnEdgeThatOthersImplyIsLeftOut) {
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenFill(A, 1);
              blend(Body, B, A);
              blend(Body, C, A);
              blend(Body, B, C);
              blend(Body, A, B);
            }),
            (Edges{{0, 1}, {0, 2}, {1, 3}, {2, 3}, {3, 4}}));
  EXPECT_EQ(getLongestPath(), 4U);
}

TEST_P(Scheduling, CopiesAreOrderedByTheirHostMemory) {
  auto Pinned = must(Dev->allocateHostMemory<uint32_t>(A.getElementCount()));
  Words Ordinary(A.getElementCount());
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenCopyD2H(A, Pinned).thenCopyH2D(Pinned, B).thenCopyH2D(
                  Pinned, C);
            }),
            (Edges{{0, 1}, {0, 2}}));
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenCopyD2H(A, Ordinary).thenCopyH2D(Ordinary, B);
            }),
            (Edges{{0, 1}}));
}

TEST_P(Scheduling, BorrowedAliasesAreTheSameMemory) {
  SKIP_UNLESS(Dev->supports(Capability::FlatAddresses) && isOfABI12() &&
              runsWork());
  const Slice Alias =
      must(Dev->borrowMemory(A.getAddress() + PartWords, 2 * PartWords));
  const Slice Another =
      must(Dev->borrowMemory(A.getAddress() + 2 * PartWords, PartWords));
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenFill(getParts(A, 0), 1)
                  .thenFill(getParts(A, 1), 2)
                  .thenFill(Alias, 3)
                  .thenFill(Another, 4);
            }),
            (Edges{{1, 2}, {2, 3}}));
}

TEST_P(Scheduling, AChangeOfAliasingChangesTheEdges) {
  auto ReadFrom = [&](const Slice &From) {
    return infer([&](Stream &Body) { blend(step(Body, A, 1), B, From); });
  };
  for (int Round = 0; Round < 2; ++Round) {
    EXPECT_EQ(ReadFrom(C), Edges());
    EXPECT_EQ(getLongestPath(), 1U);
    EXPECT_EQ(ReadFrom(A), (Edges{{0, 1}}));
    EXPECT_EQ(getLongestPath(), 2U);
    EXPECT_EQ(ReadFrom(getParts(A, 1)).size(), 1U);
  }
  if (runsWork()) {
    EXPECT_EQ(readFirst(B), (4 * 125 + 121) * 5U);
  }
}

TEST_P(Scheduling, OnlyNewValuesArePatched) {
  auto Run = [&](uint32_t Value) {
    S.thenReplay(G, [&](Stream &Body) {
      step(Body, A, 1);
      step(Body, B, Value);
      blend(Body, A, B);
    });
  };
  for (const uint32_t Value : {1, 1, 1})
    Run(Value);
  EXPECT_EQ(G.getStatistics().PatchedNodes, 0U);
  Run(2);
  ASSERT_OK(S.thenReplay(G).blockHostUntilDone());
  const size_t IfNative = Dev->supports(Capability::Graphs);
  EXPECT_EQ(G.getStatistics().Builds, IfNative);
  EXPECT_EQ(G.getStatistics().PatchedNodes, IfNative);
  EXPECT_EQ(getEdges(G), (Edges{{0, 2}, {1, 2}}));
}

TEST_P(Scheduling, ACallbackOrdersAgainstEverything) {
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenFill(A, 1).thenFill(B, 1).thenCallback([] {});
              Body.thenFill(A, 2).thenFill(C, 2);
            }),
            (Edges{{0, 2}, {1, 2}, {2, 3}, {2, 4}}));
}

TEST_P(Scheduling, AForeignAddressOrdersAgainstEverything) {
  SKIP_UNLESS(Dev->supports(Capability::FlatAddresses));
  PlatformDevice &Backend = Dev->getPlatformDevice();
  void *Memory = must(Backend.allocate(SE_OBJECT_DEVICE_MEMORY, 4));
  const DevicePointer Foreign(static_cast<uint32_t *>(Memory), 1);
  EXPECT_TRUE(ordersAgainstEverything(
      [&](Stream &Body) { Body.thenFill(Foreign, 1); }));
  EXPECT_TRUE(
      ordersAgainstEverything([&](Stream &Body) { blend(Body, A, Foreign); }));
  G = Graph();
  Backend.destroy(SE_OBJECT_DEVICE_MEMORY, Memory);
}

TEST_P(Scheduling, AnAddressStandsForItsWholeAllocation) {
  SKIP_UNLESS(Dev->supports(Capability::FlatAddresses));
  uint32_t One = 1;
  void *Inside = A.getAddress() + PartWords;
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenFill(getParts(A, 0), 1)
                  .thenFill(getParts(A, 3), 1)
                  .thenFill(B, 1)
                  .thenLaunchParameters(LaunchConfig(1, 1), StepKernel,
                                        {&Inside, &One, &One});
            }),
            (Edges{{0, 3}, {1, 3}}));
}

TEST_P(Scheduling, AnAddressMayLeadElsewhereInEachCall) {
  SKIP_UNLESS(Dev->supports(Capability::FlatAddresses) && isOfABI12() &&
              runsWork());
  // The backend's own memory is foreign to the core.
  PlatformDevice &Backend = Dev->getPlatformDevice();
  void *Theirs = must(Backend.allocate(SE_OBJECT_DEVICE_MEMORY, 8));
  const Slice Foreign = must(
      Dev->borrowMemory(static_cast<uint32_t *>(Theirs), 2, [&Backend, Theirs] {
        Backend.destroy(SE_OBJECT_DEVICE_MEMORY, Theirs);
      }));
  const Slice Places[] = {A.slice(0, 1), A.slice(7, 1), B.slice(3, 1),
                          Foreign.slice(0, 1), Foreign.slice(1, 1)};
  std::mt19937 Random(1);
  for (uint32_t Value = 1; Value < 200; ++Value) {
    const size_t Place = Random() % std::size(Places), Way = Random() % 3;
    void *Address = Places[Place].getAddress();
    uint32_t One = 1;
    S.thenFill(Places[Place], 0);
    const Edges Found = infer([&](Stream &Body) {
      Body.thenFill(getParts(A, 3), 1).thenFill(C, 1);
      if (Way == 0)
        step(Body, Places[Place], Value);
      else if (Way == 1)
        Body.thenLaunch(1, 1, StepKernel,
                        DevicePointer(Places[Place].getAddress()), 1, Value);
      else
        Body.thenLaunchParameters(LaunchConfig(1, 1), StepKernel,
                                  {&Address, &One, &Value});
    });
    ASSERT_EQ(readFirst(Places[Place]), Value);
    const Edges Wanted[] = {{{0, 2}}, {{0, 2}}, {}, {{0, 2}, {1, 2}}};
    ASSERT_EQ(Found, Way ? Wanted[std::min<size_t>(Place, 3)] : Edges())
        << Value;
  }
}

TEST_P(Scheduling, OnlyPTXShowsThatAMutableBufferIsJustRead) {
  const auto K = load<BlendWithoutConst>("blend");
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenLaunch(1, 1, K, B, A, 1).thenLaunch(1, 1, K, C, A, 1);
            }),
            (takes(SE_IMAGE_PTX) ? Edges() : Edges{{0, 1}}));
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenLaunch(1, 1, K, B, A, 1).thenLaunch(1, 1, K, C, B, 1);
            }),
            (Edges{{0, 1}}));
}

TEST_P(Scheduling, OnlyPTXShowsThatAStructHoldsNoPointer) {
  const auto K = load<Unpack>("unpack");
  const auto Out = allocate<uint64_t>(4);
  auto Launch = [&](Stream &Body) {
    Body.thenLaunch(1, 1, K, 'a', Wide{1, 2}, 3, Out);
  };
  EXPECT_EQ(ordersAgainstEverything(Launch), !takes(SE_IMAGE_PTX));

  ASSERT_OK(K.declareUses({ParameterUse::None, ParameterUse::None,
                           ParameterUse::None, ParameterUse::Write}));
  EXPECT_FALSE(ordersAgainstEverything(Launch));
}

TEST_P(Scheduling, DeclaredUsesOverrideTheTypesAndTheCode) {
  auto ReadTwice = [&](const auto &K) {
    return infer([&](Stream &Body) {
      Body.thenLaunch(1, 1, K, B, A, 1).thenLaunch(1, 1, K, C, A, 1);
    });
  };
  const auto Reader = load<BlendWithoutConst>("blend");
  ASSERT_OK(Reader.declareUses(
      {ParameterUse::Write, ParameterUse::Read, ParameterUse::None}));
  EXPECT_EQ(ReadTwice(Reader), Edges());

  const auto Writer = load<Blend>("blend");
  ASSERT_OK(Writer.declareUses(
      {ParameterUse::Write, ParameterUse::Write, ParameterUse::None}));
  EXPECT_EQ(ReadTwice(Writer), (Edges{{0, 1}}));
  EXPECT_EQ(ReadTwice(Reader), Edges());
}

TEST_P(Scheduling, UsesDeclaredBetweenReplaysCount) {
  auto Launch = [&](Stream &Body) { step(Body, A, 1); };
  const Slice Other = allocate<uint32_t>(1);
  auto Both = [&](Stream &Body) { Launch(Body.thenFill(Other, 1)); };
  EXPECT_EQ(infer(Both), Edges());
  ASSERT_OK(StepKernel.declareUses(
      {ParameterUse::Unknown, ParameterUse::None, ParameterUse::None}));
  EXPECT_EQ(infer(Both), (Edges{{0, 1}}));
  EXPECT_TRUE(ordersAgainstEverything(Launch));
}

TEST_P(Scheduling, AnotherLoadOfAKernelHasItsOwnUses) {
  const Step Again = load<Step>("step");
  ASSERT_OK(Again.declareUses(
      {ParameterUse::Unknown, ParameterUse::None, ParameterUse::None}));
  auto LaunchAfterAFill = [&](const Step &K) {
    return infer([&](Stream &Body) {
      Body.thenFill(B, 1).thenLaunch(1, 1, K, A, 1, 1);
    });
  };
  EXPECT_EQ(LaunchAfterAFill(StepKernel), Edges());
  EXPECT_EQ(LaunchAfterAFill(Again), (Edges{{0, 1}}));
}

TEST_P(Scheduling, UsesAreDeclaredForEachParameterAndNeverChanged) {
  const ParameterUse Uses[] = {ParameterUse::Write, ParameterUse::None,
                               ParameterUse::None};
  EXPECT_FAILURE(StepKernel.declareUses({Uses, 2}), InvalidArgument,
                 "declareUses", "2", "3");
  EXPECT_OK(StepKernel.declareUses(Uses));
  const Step Again = load<Step>("step");
  EXPECT_OK(Again.declareUses(Uses));
  EXPECT_FAILURE(Again.declareUses({ParameterUse::Read, ParameterUse::None,
                                    ParameterUse::None}),
                 InvalidArgument, "declareUses", "other uses");
}

/// Whether each command before \p Last leads to it.
bool allLeadTo(unsigned Last, const Edges &All) {
  std::set<unsigned> Reached = {Last};
  for (const auto &[From, To] : llvm::reverse(All))
    if (Reached.count(To))
      Reached.insert(From);
  return Reached.size() == Last + 1;
}

TEST_P(Scheduling, NoneOfManyReadersOrPiecesIsForgotten) {
  auto ManyReaders = [&](Stream &Body, unsigned Count) {
    for (unsigned I = 0; I < Count; ++I)
      Body.thenCopyD2D(A.slice(0, 1), B.slice(I, 1));
    Body.thenFill(A, 1);
  };
  auto ManyPieces = [&](Stream &Body, unsigned Count) {
    for (unsigned I = 0; I < Count; ++I)
      Body.thenFill(A.slice(2 * I, 1), I);
    Body.thenCopyD2D(A, B);
  };
  for (const unsigned Count : {30, 200})
    for (const bool AreReaders : {true, false}) {
      EXPECT_TRUE(allLeadTo(Count, infer([&](Stream &Body) {
                              AreReaders ? ManyReaders(Body, Count)
                                         : ManyPieces(Body, Count);
                            })));
      if (Count == 30) {
        EXPECT_EQ(getLongestPath(), 2U);
      }
    }
}

TEST_P(Scheduling, LongChainsStayApart) {
  const Edges Found = infer([&](Stream &Body) {
    for (size_t I = 0; I < 2000; ++I)
      step(Body, getParts(A, I % 4), 1);
  });
  EXPECT_EQ(Found.size(), 1996U);
  EXPECT_EQ(getLongestPath(), 500U);
}

TEST_P(Scheduling, DotHasANodeForEachCommandWhateverItsNames) {
  const SourceLocation Odd = {"a \"b\"]\nn1 -> n0\\", 7};
  EXPECT_EQ(infer([&](Stream &Body) { step(Body.thenFill(A, 1, Odd), A, 1); }),
            (Edges{{0, 1}}));
  const std::string Dot = G.toDot();
  EXPECT_EQ(Dot.find("digraph"), 0U);
  EXPECT_NE(Dot.find("step"), std::string::npos);
  const llvm::Regex Node(R"(^n[01] \[label="([^"\\]|\\.)*"[^"]*\];?$)");
  EXPECT_EQ(
      llvm::count_if(splitLines(Dot),
                     [&](llvm::StringRef Line) { return Node.match(Line); }),
      2)
      << Dot;
}

TEST_P(Scheduling, DotEscapesAKernelsName) {
  SKIP_UNLESS(takes(SE_IMAGE_HOST_KERNEL));
  const auto K = must(Dev->createKernel<Nothing>(
      MultiKernelLoaderSpec().addHostKernel("say \"no\"", host::nothing)));
  infer([&](Stream &Body) { Body.thenLaunch(1, 1, K); });
  EXPECT_NE(G.toDot().find(R"(say \"no\")"), std::string::npos) << G.toDot();
}

TEST_P(Scheduling, DotIsEmptyInABody) {
  for (int Round = 0; Round < 2; ++Round)
    infer([&](Stream &Body) {
      Body.thenFill(A, 1);
      EXPECT_EQ(G.toDot(), "");
    });
  EXPECT_NE(G.toDot(), "");
}

TEST_P(Scheduling, AWorkerDoesNotWaitForItsOwnBody) {
  Graph Second(Schedule::InOrder, G);
  Stream Other = makeStream();
  infer([&](Stream &Body) {
    std::thread([&] {
      Body.thenFill(A, 1);
      EXPECT_EQ(G.toDot(), "");
      EXPECT_FAILURE(Other.thenReplay(Second, [](Stream &) {}), InvalidArgument,
                     "in the body");
    }).join();
  });
}

//===----------------------------------------------------------------------===//
// What is read from PTX
//===----------------------------------------------------------------------===//

class SchedulingCodeFixture : public GraphFixture {
protected:
  void SetUp() override {
    GraphFixture::SetUp();
    if (IsSkipped())
      return;
    SKIP_UNLESS(takes(SE_IMAGE_PTX));
  }

  /// A kernel of one parameter, which \p Work finds in `%p`.
  template <typename T>
  Kernel<T> compile(const std::string &Work,
                    const std::string &Declarations = "") {
    M = must(Dev->loadModule(
        makePTX(Declarations + "\n.entry k(" +
                (std::is_same_v<T, Hidden> ? ".param .align 8 .b8 p[8]"
                                           : ".param .u64 p") +
                ") { .reg .u32 %v; .reg .u64 %p, %q; ld.param.u64 %p, [p];" +
                Work + "}")));
    return must(M.getKernel<Kernel<T>>("k"));
  }

  template <typename T, typename U>
  bool isUnknown(const Kernel<T> &K, const U &Argument) {
    return ordersAgainstEverything(
        [&](Stream &Body) { Body.thenLaunch(1, 1, K, Argument); });
  }

  struct Hidden {
    uint32_t *Address;
  };

  Module M;
};

SE_CONFORMANCE_SUITE(SchedulingCode, SchedulingCodeFixture);

TEST_P(SchedulingCode, APointerIsUnknownOnlyIfItIsDereferenced) {
  const Hidden InStruct = {A.getAddress()};
  for (const char *Work : {"st.u32 [%p], 1;", "ld.volatile.u32 %v, [%p];"}) {
    EXPECT_FALSE(isUnknown(compile<Global<uint32_t>>(Work), A)) << Work;
    EXPECT_TRUE(isUnknown(compile<uint32_t *>(Work), A.getAddress())) << Work;
    EXPECT_TRUE(isUnknown(compile<Hidden>(Work), InStruct)) << Work;
  }
  EXPECT_FALSE(isUnknown(compile<uint32_t *>(""), A.getAddress()));
  EXPECT_FALSE(isUnknown(compile<Hidden>(""), InStruct));
}

TEST_P(SchedulingCode, APointerLoadedFromMemoryIsUnknown) {
  const auto Table =
      upload<uint64_t>({reinterpret_cast<uintptr_t>(A.getAddress())});
  EXPECT_TRUE(isUnknown(
      compile<Global<const uint64_t>>("ld.u64 %q, [%p]; st.u32 [%q], 1;"),
      Table));
}

TEST_P(SchedulingCode, AtomicsAndCalleesWrite) {
  auto LaunchTwice = [&](const char *Work) {
    const auto K = compile<Global<uint32_t>>(
        Work, ".func put(.reg .u64 %to) { st.u32 [%to], 1; ret; }");
    return infer([&](Stream &Body) {
      Body.thenLaunch(1, 1, K, A).thenLaunch(1, 1, K, A).thenFill(B, 1);
    });
  };
  EXPECT_EQ(LaunchTwice("ld.global.nc.u32 %v, [%p];"), Edges());
  EXPECT_EQ(LaunchTwice("red.global.add.u32 [%p], 1;"), (Edges{{0, 1}}));
  EXPECT_EQ(LaunchTwice("call.uni put, (%p);"), (Edges{{0, 1}}));
}

TEST_P(SchedulingCode, WritingAVariableIsUnknownButReadingItIsNot) {
  const char *Declaration = ".global .u32 total;";
  EXPECT_TRUE(isUnknown(
      compile<Global<uint32_t>>("st.global.u32 [total], 1;", Declaration), A));
  EXPECT_FALSE(
      isUnknown(compile<Global<uint32_t>>(
                    "ld.global.u32 %v, [total]; st.u32 [%p], %v;", Declaration),
                A));

  const Slice Total = must(M.getVariable<uint32_t>("total"));
  EXPECT_TRUE(
      ordersAgainstEverything([&](Stream &Body) { Body.thenFill(Total, 1); }));
  EXPECT_TRUE(
      ordersAgainstEverything([&](Stream &Body) { step(Body, Total, 1); }));
  EXPECT_FALSE(
      ordersAgainstEverything([&](Stream &Body) { blend(Body, A, Total); }));
}

TEST_P(SchedulingCode, PrintingIsUnknown) {
  // The format is the buffer, whose zeros print nothing.
  const auto K = compile<Global<const uint32_t>>(
      R"({
    .param .b64 format; .param .b64 values; .param .b32 result;
    st.param.b64 [format], %p; st.param.b64 [values], 0;
    call.uni (result), vprintf, (format, values);
  })",
      ".extern .func (.param .b32 result) vprintf(.param .b64 format, "
      ".param .b64 values);");
  EXPECT_TRUE(isUnknown(K, A));
}

TEST_P(SchedulingCode, DeclaredUsesVouchForWhatTheCodeCannotShow) {
  const auto K = compile<Global<uint32_t>>(
      "st.global.u32 [total], 1; st.u32 [%p], 1;", ".global .u32 total;");
  ASSERT_OK(K.declareUses({ParameterUse::Write}));
  EXPECT_EQ(infer([&](Stream &Body) {
              Body.thenFill(A, 2).thenFill(B, 2).thenLaunch(1, 1, K, A);
            }),
            (Edges{{0, 2}}));
}

} // namespace
} // namespace streamexecutor::conformance
