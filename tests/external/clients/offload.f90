! The same loops under OpenMP's and OpenACC's directives. All the arithmetic is exact, so a build
! with either must print what one with neither does.
program offload
    implicit none
    integer, parameter :: n = 40
    real(8), allocatable :: a(:, :), b(:, :)
    real(8) :: total, bins(0:6)
    integer :: i, j

    a = reshape([(real(mod(i * i, 101), 8), i = 1, n * n)], [n, n])
    allocate(b(n, n))
    total = 0
    bins = 0

    !$omp target data map(to: a) map(from: b)
    !$acc data copyin(a) copyout(b)

    !$omp target teams distribute parallel do collapse(2)
    !$acc parallel loop collapse(2)
    do j = 1, n
        do i = 1, n
            b(i, j) = dot_product(a(i, :), a(:, j))
        end do
    end do

    !$omp target teams distribute parallel do reduction(+: total)
    !$acc parallel loop reduction(+: total)
    do j = 1, n
        total = total + maxval(b(:, j))
    end do

    !$omp target teams distribute parallel do collapse(2) map(bins)
    !$acc parallel loop collapse(2) copy(bins)
    do j = 1, n
        do i = 1, n
            !$omp atomic
            !$acc atomic
            bins(mod(int(b(i, j)), 7)) = bins(mod(int(b(i, j)), 7)) + aint(sqrt(a(i, j)))
        end do
    end do

    !$acc end data
    !$omp end target data

    print '(f0.1)', b, total, bins
end program
